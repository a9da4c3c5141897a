import {
  Activity,
  Braces,
  CheckCheck,
  FolderHeart,
  GraduationCap,
  Images,
  Link2,
  Upload,
  Users,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { AdminPage } from './admin/admin-page.tsx';
import { ApiDocsPage } from './api-docs/api-docs-page.tsx';
import { CollectionsPage } from './collections/collections-page.tsx';
import { LibraryPage } from './library/library-page.tsx';
import { OperationsPage } from './operations/operations-page.tsx';
import { ReviewViews } from './review-views.tsx';
import type { Role } from './session/session.ts';
import { SharesPage } from './shares/shares-page.tsx';
import { TermsPage } from './terms/terms-page.tsx';
import { UploadPage } from './upload/upload-page.tsx';

export interface PageEntry {
  path: string;
  label: string;
  icon: LucideIcon;
  /** The lowest role that is shown this page. */
  role: Role;
  component: () => ReactNode;
}

export const PAGES: PageEntry[] = [
  { path: '/library', label: 'Library', icon: Images, role: 'viewer', component: LibraryPage },
  { path: '/upload', label: 'Upload', icon: Upload, role: 'contributor', component: UploadPage },
  { path: '/review', label: 'Review', icon: CheckCheck, role: 'approver', component: ReviewViews },
  { path: '/terms', label: 'Terms', icon: GraduationCap, role: 'approver', component: TermsPage },
  {
    path: '/collections',
    label: 'Collections',
    icon: FolderHeart,
    role: 'viewer',
    component: CollectionsPage,
  },
  { path: '/shares', label: 'Shares', icon: Link2, role: 'contributor', component: SharesPage },
  {
    path: '/operations',
    label: 'Operations',
    icon: Activity,
    role: 'admin',
    component: OperationsPage,
  },
  { path: '/admin', label: 'People', icon: Users, role: 'admin', component: AdminPage },
  { path: '/api-docs', label: 'API', icon: Braces, role: 'viewer', component: ApiDocsPage },
];
